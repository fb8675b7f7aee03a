const container = document.getElementById("api-reference");
SwaggerUIBundle({ url: container.dataset.spec, domNode: container, validatorUrl: null });
