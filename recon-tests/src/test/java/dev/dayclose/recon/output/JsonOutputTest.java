package dev.dayclose.recon.output;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class JsonOutputTest {
    private final ObjectMapper mapper = new ObjectMapper();

    @Test
    void givesEveryDayWithExactAmounts() throws IOException {
        JsonNode results = mapper.readTree(JsonOutput.run(Samples.night())).get("results");
        assertThat(results).hasSize(1003);
        assertThat(results.get(1000)).isEqualTo(mapper.readTree("""
                {"report": "shop.rpt", "day": "2026-03-08", "outcome": "rebuilt", "driftedKeys": 512,
                 "excess": {"rows": "700", "amount": "351234.56"}, "reason": null, "notCompared": ["p99"],
                 "table": "shop.events", "view": null, "method": null, "cause": null, "causeKind": null, "span": null}"""));
    }

    @Test
    void statusKeepsTextAsItIs() throws IOException {
        JsonNode status = mapper.readTree(JsonOutput.status(Samples.hostile()));
        assertThat(status.at("/pipelines/0/name").asText()).isEqualTo(Samples.HOSTILE);
        assertThat(status.at("/problems/0").asText()).isEqualTo(Samples.HOSTILE);
        assertThat(status.at("/pipelines/0/watermark").asText()).isEqualTo("2026-03-10T23:00:00Z");
        assertThat(status.at("/days/0/closed").asBoolean()).isTrue();
    }
}
