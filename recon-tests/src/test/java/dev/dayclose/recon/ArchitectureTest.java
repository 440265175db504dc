package dev.dayclose.recon;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.dayclose.engine.result.Outcome;
import dev.dayclose.recon.adapter.Wiring;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {
    private static final JavaClasses JOB = new ClassFileImporter().importPath("../recon-job/target/classes");

    @Test
    void dependenciesPointOneWay() {
        slices().matching("dev.dayclose.recon.(*)..").should().beFreeOfCycles().check(JOB);
    }

    @Test
    void onlyCommandsAndOperatorsHoldTheWiring() {
        noClasses()
                .that()
                .resideOutsideOfPackages("..recon.command..", "..recon.cli..", "..recon.job..")
                .and()
                .doNotBelongToAnyOf(Wiring.class)
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(Wiring.class)
                .check(JOB);
    }

    @Test
    void onlyOutputNamesAnOutcome() {
        noClasses()
                .that()
                .resideOutsideOfPackage("..recon.output..")
                .should()
                .accessFieldWhere(describe(
                        "is an outcome", access -> access.getTargetOwner().isEquivalentTo(Outcome.class)))
                .check(JOB);
    }

    @ParameterizedTest
    @CsvSource({
        "org.apache.flink.., ..recon.job..",
        "picocli.., ..recon.cli..",
        "com.clickhouse.., ..core.client..",
        "java.sql.., ..core.client.."
    })
    void frameworksStayAtTheEdges(String framework, String edge) {
        noClasses()
                .that()
                .resideOutsideOfPackage(edge)
                .should()
                .dependOnClassesThat()
                .resideInAPackage(framework)
                .check(JOB);
    }
}
