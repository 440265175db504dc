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

  <properties>
    <flink.main>dev.dayclose.demo.pipeline.ExamplePipeline</flink.main>
  </properties>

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
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- The example pipeline's jar for Flink, and the tests of all packages. -Dlauncher builds without them. -->
    <profile>
      <id>packages</id>
      <activation>
        <property>
          <name>!launcher</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-shade-plugin</artifactId>
            <executions>
              <execution>
                <goals>
                  <goal>shade</goal>
                </goals>
              </execution>
            </executions>
            <configuration>
              <artifactSet>
                <excludes combine.self="override">
                  <exclude>dev.dayclose:recon-job</exclude>
                  <exclude>dev.dayclose:testkit</exclude>
                </excludes>
                <includes>
                  <include>dev.dayclose:*</include>
                  <include>org.apache.flink:flink-connector-jdbc-core</include>
                  <include>at.yawk.lz4:*</include>
                  <include>com.clickhouse:*</include>
                  <include>com.fasterxml.jackson.*:*</include>
                  <include>com.github.luben:*</include>
                  <include>com.google.guava:*</include>
                  <include>commons-codec:*</include>
                  <include>commons-io:*</include>
                  <include>io.openlineage:*</include>
                  <include>org.antlr:*</include>
                  <include>org.apache.commons:commons-compress</include>
                  <include>org.apache.commons:commons-lang3</include>
                  <include>org.apache.httpcomponents.*:*</include>
                  <include>org.ow2.asm:*</include>
                  <include>org.roaringbitmap:*</include>
                </includes>
              </artifactSet>
            </configuration>
          </plugin>
          <plugin>
            <artifactId>maven-failsafe-plugin</artifactId>
            <executions>
              <execution>
                <goals>
                  <goal>integration-test</goal>
                  <goal>verify</goal>
                </goals>
              </execution>
            </executions>
            <configuration>
              <systemPropertyVariables>
                <dayclose.version>${project.version}</dayclose.version>
              </systemPropertyVariables>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
