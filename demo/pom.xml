<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.dayclose</groupId>
    <artifactId>dayclose-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>demo</artifactId>
  <description>The example pipeline, the demo and the benchmarks.</description>

  <dependencies>
    <dependency>
      <groupId>dev.dayclose</groupId>
      <artifactId>recon-job</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.dayclose</groupId>
      <artifactId>testkit</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-connector-base</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-connector-jdbc-core</artifactId>
    </dependency>
  </dependencies>
</project>
