<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.dayclose</groupId>
    <artifactId>dayclose-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>recon-tests</artifactId>
  <description>The tests of recon-job. They take longest, and in a module of their own no other module waits for them.</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.dayclose</groupId>
      <artifactId>recon-job</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.dayclose</groupId>
      <artifactId>testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.dayclose</groupId>
      <artifactId>recon-engine</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <profiles>
    <!-- The build of 25.5 runs one statement at a time, so classes that run side by side would time out. -->
    <profile>
      <id>one-class-at-a-time</id>
      <activation>
        <property>
          <name>env.DAYCLOSE_TEST_VERSION</name>
          <value>25.5</value>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <configuration>
              <systemPropertyVariables>
                <junit.jupiter.execution.parallel.enabled>false</junit.jupiter.execution.parallel.enabled>
              </systemPropertyVariables>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
    <!-- Servers for this module alone, so that its tests can run while the sink's tests crash nodes. -->
    <profile>
      <id>own-servers</id>
      <activation>
        <property>
          <name>env.DAYCLOSE_JOB_TEST_REPLICAS</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <configuration>
              <environmentVariables>
                <DAYCLOSE_TEST_REPLICAS>${env.DAYCLOSE_JOB_TEST_REPLICAS}</DAYCLOSE_TEST_REPLICAS>
                <DAYCLOSE_TEST_NODE_COMMAND>${env.DAYCLOSE_JOB_TEST_NODE_COMMAND}</DAYCLOSE_TEST_NODE_COMMAND>
                <DAYCLOSE_TEST_SHARDS>${env.DAYCLOSE_JOB_TEST_SHARDS}</DAYCLOSE_TEST_SHARDS>
                <DAYCLOSE_TEST_SHARD_COMMAND>${env.DAYCLOSE_JOB_TEST_SHARD_COMMAND}</DAYCLOSE_TEST_SHARD_COMMAND>
              </environmentVariables>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
