<clickhouse>
  <listen_host>127.0.0.1</listen_host>
  <http_port>@port@</http_port>
  <users_config>users.xml</users_config>
  <!-- As on a stock server. The embedded engine has 2, and then mutates only four parts in each second. -->
  <background_pool_size>16</background_pool_size>
  <merge_tree>
    <!-- As on a stock server. The embedded engine has 0, which hides faults that outdated parts cause. -->
    <old_parts_lifetime>480</old_parts_lifetime>
  </merge_tree>
  <query_log>
    <database>system</database>
    <table>query_log</table>
  </query_log>
  <part_log>
    <database>system</database>
    <table>part_log</table>
  </part_log>
</clickhouse>
