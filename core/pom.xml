<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.dayclose</groupId>
    <artifactId>dayclose-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>core</artifactId>
  <description>What the sink and the job share: the connection, the catalog, checks and write watermarks. Not a public API.</description>

  <dependencies>
    <dependency>
      <groupId>com.clickhouse</groupId>
      <artifactId>clickhouse-jdbc</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.dayclose</groupId>
      <artifactId>testkit</artifactId>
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

  <build>
    <plugins>
      <!-- Otherwise a second build would relocate the first one's jar again. -->
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <forceCreation>true</forceCreation>
        </configuration>
      </plugin>
      <!--
        The jar holds its own relocated driver, so it works beside any ClickHouse client. Flink brings LZ4, whose native
        code cannot be relocated. The plain driver stays a dependency, for the JdbcSink of programs that rely on that.
      -->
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
          <shadedArtifactAttached>false</shadedArtifactAttached>
          <artifactSet>
            <excludes combine.children="append">
              <exclude>at.yawk.lz4:*</exclude>
              <exclude>com.github.luben:*</exclude>
              <exclude>org.jspecify:*</exclude>
            </excludes>
          </artifactSet>
          <filters combine.children="append">
            <filter>
              <artifact>*:*</artifact>
              <excludes>
                <exclude>META-INF/native-image/**</exclude>
                <exclude>META-INF/versions/**</exclude>
                <exclude>META-INF/services/java.sql.Driver</exclude>
              </excludes>
            </filter>
          </filters>
          <relocations>
            <relocation>
              <pattern>com.clickhouse.</pattern>
              <shadedPattern>dev.dayclose.shaded.com.clickhouse.</shadedPattern>
            </relocation>
            <relocation>
              <pattern>com.google.</pattern>
              <shadedPattern>dev.dayclose.shaded.com.google.</shadedPattern>
            </relocation>
            <relocation>
              <pattern>org.antlr.</pattern>
              <shadedPattern>dev.dayclose.shaded.org.antlr.</shadedPattern>
            </relocation>
            <relocation>
              <pattern>org.apache.commons.</pattern>
              <shadedPattern>dev.dayclose.shaded.org.apache.commons.</shadedPattern>
            </relocation>
            <relocation>
              <pattern>org.apache.hc.</pattern>
              <shadedPattern>dev.dayclose.shaded.org.apache.hc.</shadedPattern>
            </relocation>
            <relocation>
              <pattern>org.objectweb.asm.</pattern>
              <shadedPattern>dev.dayclose.shaded.org.objectweb.asm.</shadedPattern>
            </relocation>
            <relocation>
              <pattern>org.roaringbitmap.</pattern>
              <shadedPattern>dev.dayclose.shaded.org.roaringbitmap.</shadedPattern>
            </relocation>
            <relocation>
              <pattern>jdbc-v2-version</pattern>
              <shadedPattern>dayclose-jdbc-v2-version</shadedPattern>
            </relocation>
            <relocation>
              <pattern>client-v2-version</pattern>
              <shadedPattern>dayclose-client-v2-version</shadedPattern>
            </relocation>
            <relocation>
              <pattern>clickhouse-jdbc-version</pattern>
              <shadedPattern>dayclose-clickhouse-jdbc-version</shadedPattern>
            </relocation>
            <relocation>
              <pattern>clickhouse-client-version</pattern>
              <shadedPattern>dayclose-clickhouse-client-version</shadedPattern>
            </relocation>
          </relocations>
          <transformers combine.self="override">
            <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
            <transformer implementation="org.apache.maven.plugins.shade.resource.ApacheNoticeResourceTransformer"/>
          </transformers>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
