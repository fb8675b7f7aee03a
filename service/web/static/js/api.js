// REST API client. Requests are authenticated by the session cookie.

export class ApiError extends Error {
  constructor(message, status, fields = {}) {
    super(message);
    Object.assign(this, { status, fields });
  }
}

/** Return the message of an `ApiError`. Any other `error` is a bug in the page and is rethrown. */
export function getErrorMessage(error) {
  if (error instanceof ApiError) return error.message;
  throw error;
}

export function buildApiUrl(path, query = {}) {
  const parameters = new URLSearchParams(
    Object.entries(query).filter(([, value]) => value != null && value !== ""),
  );
  return `/api/v1${path}${parameters.size ? `?${parameters}` : ""}`;
}

export const getJson = (path, query) => parseResponse(fetch(buildApiUrl(path, query)));

export function sendJson(method, path, body, query) {
  const bodyOptions = body && { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  return parseResponse(fetch(buildApiUrl(path, query), { method, ...bodyOptions }));
}

/**
 * POST `body` as multipart. Uses XMLHttpRequest because `fetch` cannot report upload progress to
 * `onProgress`.
 */
export function postMultipart(path, body, onProgress) {
  const request = new XMLHttpRequest();
  request.open("POST", buildApiUrl(path));
  request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
  const response = new Promise((resolve, reject) => {
    request.onload = () => resolve(new Response(request.response, { status: request.status }));
    request.onerror = reject;
  });
  request.send(body);
  return parseResponse(response);
}

/** Download `path` through `fetch`, so that an error response throws instead of being saved as a file. */
export async function downloadFile(path, query) {
  const responsePromise = fetch(buildApiUrl(path, query));
  const href = URL.createObjectURL(await parseResponse(responsePromise, "blob"));
  const [, fileName] = (await responsePromise).headers
    .get("Content-Disposition")
    .match(/filename="?([^";]+)/);
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  URL.revokeObjectURL(href);
}

async function parseResponse(responsePromise, bodyType = "json") {
  let response, payload;
  try {
    response = await responsePromise;
    payload = response.status === 204 ? null : await response[response.ok ? bodyType : "json"]();
  } catch {
    const message = response?.status === 413 ? "That file is too large." : "The service is not answering.";
    throw new ApiError(message, 0);
  }
  if (response.status === 401) location.assign(`/sign-in?next=${location.pathname}`);
  if (!response.ok) throw new ApiError(payload.error, response.status, payload.fields);
  return payload;
}
