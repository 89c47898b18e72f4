# From the repository's root: docker build -f deploy/Dockerfile -t quality-pipeline .
FROM python:3.12-slim AS build
RUN pip install --no-cache-dir "uv>=0.8"
WORKDIR /source
COPY pyproject.toml uv.lock README.md dagster.yaml ./
COPY sql sql
COPY quality_pipeline quality_pipeline
RUN UV_PROJECT_ENVIRONMENT=/opt/quality uv sync --frozen --no-dev --no-editable --extra cluster --extra local

FROM python:3.12-slim
COPY --from=build /opt/quality /opt/quality
RUN useradd --create-home quality && install -d -o quality /project
ENV PATH=/opt/quality/bin:$PATH
USER quality
WORKDIR /project
ENTRYPOINT ["quality"]
CMD ["--help"]
