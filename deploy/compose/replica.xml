<clickhouse>
  <timezone>UTC</timezone>
  <interserver_http_host from_env="REPLICA"/>
  <macros>
    <shard>1</shard>
    <replica from_env="REPLICA"/>
  </macros>
  <zookeeper>
    <node><host>keeper</host><port>9181</port></node>
  </zookeeper>
  <!-- With a secret, a replica asks the others as the user who asked it. -->
  <remote_servers replace="true">
    <default>
      <secret from_env="CLICKHOUSE_PASSWORD"/>
      <shard>
        <internal_replication>true</internal_replication>
        <replica><host>r0</host><port>9000</port></replica>
        <replica><host>r1</host><port>9000</port></replica>
        <replica><host>r2</host><port>9000</port></replica>
      </shard>
    </default>
  </remote_servers>
</clickhouse>
