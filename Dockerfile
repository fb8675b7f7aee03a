# sparse-dot-topn has no wheel for ARM Linux, so this stage has a compiler.
FROM python:3.11-slim AS build
RUN apt-get update && apt-get install --yes --no-install-recommends g++ make
COPY . /source
# "[images]" adds image embedding.
ARG EXTRAS=""
RUN python -m venv /opt/perc \
    && /opt/perc/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source${EXTRAS}"

FROM python:3.11-slim
# libgomp1 is the OpenMP runtime that a build from source links to.
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -r /var/lib/apt/lists/* \
    && useradd --create-home perc
COPY --from=build /opt/perc /opt/perc
ENV PATH=/opt/perc/bin:$PATH

USER perc
WORKDIR /home/perc
ENTRYPOINT ["perc"]
