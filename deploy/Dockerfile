# From the root of the checkout:
#   docker build -f deploy/Dockerfile --target dayclose -t dayclose:0.3.0 .
#   docker build -f deploy/Dockerfile --target flink -t dayclose-flink:0.3.0 .

FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /source
COPY . .
RUN mvn -B -q -Dquick -Dmaven.test.skip package \
    && mkdir /dayclose \
    && tar -xzf recon-job/target/dayclose-*.tar.gz -C /dayclose --strip-components=1

# Flink with the example pipeline and the job. Put your own pipeline's jar in place of the example.
FROM flink:2.2.1-java17 AS flink
COPY --from=build /source/demo/target/demo-*-flink.jar /opt/flink/usrlib/example-pipeline.jar
COPY --from=build /source/recon-job/target/recon-job-*-flink.jar /opt/dayclose/recon-job.jar
# Mounted volumes take this owner.
RUN mkdir -p /tmp/flink && chown flink:flink /tmp/flink

# The command line, which runs the job in a Flink runtime of its own. curl sends the metrics file to a Pushgateway.
FROM eclipse-temurin:17-jre AS dayclose
RUN apt-get update \
    && apt-get install -y --no-install-recommends curl \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /dayclose /opt/dayclose
ENV PATH=/opt/dayclose/bin:$PATH
USER 10001:10001
ENTRYPOINT ["dayclose"]
CMD ["--help"]
