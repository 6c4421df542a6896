# Two targets, `serving` and `training`. `make images` builds both; `make images DEVICE=cuda` builds them for GPUs.
# The base must be Debian or Ubuntu, with Python 3.11 or later.
ARG BASE_IMAGE=python:3.11-slim-bookworm

FROM ${BASE_IMAGE} AS base
ENV PATH=/opt/venv/bin:$PATH PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1 IMPASTO_MODELS=/opt/models IMPASTO_CACHE=/tmp/impasto
RUN python3 -m venv /opt/venv && useradd --create-home --uid 1000 impasto
# PyTorch comes from the build arguments below, since its build depends on the device.
COPY constraints.txt /opt/
RUN sed --in-place --regexp-extended '/^torch(vision)?==/d' /opt/constraints.txt

# The dependencies alone, so that a change of code rebuilds only the last layers.
FROM base AS requirements
COPY pyproject.toml /tmp/
RUN python -c 'import tomllib; project = tomllib.load(open("/tmp/pyproject.toml", "rb"))["project"]; \
    [print(*project["dependencies"], *extra, sep="\n", file=open(f"/opt/{name}.txt", "w")) for name, extra in project["optional-dependencies"].items()]'

FROM base AS wheel
COPY . /source
RUN pip wheel --no-deps --wheel-dir /wheel /source

FROM base AS serving
RUN apt-get update && apt-get install --yes --no-install-recommends default-jre-headless catatonit && rm -rf /var/lib/apt/lists
# The models do not run in PyTorch. It is here only because TorchServe's worker imports it, so a CPU build will do.
ARG SERVING_TORCH="torch==2.14.1 --index-url https://download.pytorch.org/whl/cpu"
ARG DEVICE=cpu
COPY --from=requirements /opt/serve.txt /opt/
RUN pip install ${SERVING_TORCH} && pip install -c /opt/constraints.txt -r /opt/serve.txt \
    && if [ "$DEVICE" = cuda ]; then pip uninstall --yes onnxruntime && pip install 'onnxruntime-gpu[cuda,cudnn]'; fi
COPY --from=wheel /wheel /wheel
RUN pip install --no-deps /wheel/*.whl && HF_HOME=/tmp/hub impasto download /opt/models && rm -rf /tmp/*
ENV HF_HUB_OFFLINE=1
USER 1000
ENTRYPOINT ["catatonit", "--", "impasto"]

FROM base AS training
# KubeRay's probes use wget.
RUN apt-get update && apt-get install --yes --no-install-recommends wget && rm -rf /var/lib/apt/lists
ARG TRAINING_TORCH="torch==2.14.1 torchvision==0.29.1 --index-url https://download.pytorch.org/whl/cpu"
COPY --from=requirements /opt/train.txt /opt/
RUN pip install ${TRAINING_TORCH} && pip install -c /opt/constraints.txt -r /opt/train.txt \
    && echo '{}' > /home/impasto/ray_bootstrap_config.yaml
COPY --from=wheel /wheel /wheel
RUN pip install --no-deps /wheel/*.whl && HF_HOME=/tmp/hub impasto download /opt/models --training && rm -rf /tmp/*
# With these and the file above, Ray reports no usage and probes no metadata address.
ENV HF_HUB_OFFLINE=1 RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/ RAY_GRAFANA_HOST=DISABLED RAY_AUTH_MODE=token
USER 1000
WORKDIR /home/impasto
