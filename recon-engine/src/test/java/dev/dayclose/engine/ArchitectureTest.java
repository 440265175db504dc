package dev.dayclose.engine;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.dayclose.engine.decide.OutcomePolicy;
import dev.dayclose.engine.repair.Change;
import dev.dayclose.engine.repair.RepairProtocol;
import dev.dayclose.engine.result.Outcome;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses ENGINE = new ClassFileImporter().importPath("target/classes");

    @Test
    void dependenciesPointOneWay() {
        slices().matching("dev.dayclose.engine.(*)..").should().beFreeOfCycles().check(ENGINE);
    }

    @Test
    void itUsesOnlyPlainJavaAndThePlainValuesOfTheCore() {
        classes()
                .should()
                .onlyDependOnClassesThat()
                .haveNameMatching(
                        "(\\[+L)?(dev\\.dayclose\\.engine\\..*|java\\.(lang|util|time|math|security|nio\\.charset)\\..*|java\\.io\\.Serializable|org\\.(slf4j|jspecify)\\..*"
                                + "|dev\\.dayclose\\.core\\.(time\\.(Clock|Days|RetryPolicy)|sql\\.(TableName|Sql|Labelled)|client\\.\\w+Exception|commit\\.Incident.*|start\\.PipelineStart.*|watermark\\.(Watermarks|Pipeline)));?|\\[+\\w")
                .check(ENGINE);
    }

    @Test
    void itWritesNoSqlAndHasNoClockOrChanceOfItsOwn() {
        noClasses()
                .should()
                .accessTargetWhere(
                        describe(
                                "reads the system's time, waits, draws a number or quotes SQL",
                                access -> access.getTarget()
                                        .getFullName()
                                        .matches(
                                                "java\\.time\\.\\w+\\.now\\(.*|java\\.lang\\.(System|Math\\.random|Thread\\.sleep).*|.*Random.*|.*randomUUID.*|.*Clock\\.MONOTONIC|.*\\.(Sql\\.(?!display)|TableName\\.sql).*")))
                .check(ENGINE);
    }

    @Test
    void oneClassChoosesOutcomes() {
        noClasses()
                .that()
                .resideOutsideOfPackage("..result..")
                .and()
                .doNotBelongToAnyOf(OutcomePolicy.class)
                .should()
                .accessTargetWhere(describe(
                        "is an outcome",
                        access -> access.getTargetOwner().isEquivalentTo(Outcome.class)
                                && !access.getName().equals("isVerified")))
                .check(ENGINE);
    }

    @Test
    void onlyTheProtocolChangesReports() {
        noClasses()
                .that()
                .doNotImplement(Change.class)
                .should()
                .accessTargetWhere(describe(
                        "changes rows",
                        access -> access.getTarget()
                                .getFullName()
                                .matches(".*\\.(PartitionWriter\\.(replace|drop)|RowWriter\\.(start|add))\\(.*")))
                .check(ENGINE);
        noClasses()
                .that()
                .doNotBelongToAnyOf(RepairProtocol.class)
                .should()
                .accessTargetWhere(describe(
                        "applies a change",
                        access -> access.getTargetOwner().isAssignableTo(Change.class)
                                && access.getName().equals("apply")))
                .check(ENGINE);
    }

    /** Words may be stored, logged and shown. No method that gets them looks at text, and only the readers of names and dates search any. */
    @Test
    void noCodeReadsTheWordsOfAReason() {
        assertThat(
                        methodsThatUse(
                                ".*\\.(Wording\\.of|ReportLabel\\.words|DayResult\\.reason|sentence|getMessage|Reason\\$Quoted\\.text|Reason\\$Stated\\.facts)\\(.*"))
                .isNotEmpty()
                .doesNotContainAnyElementsOf(
                        methodsThatUse("java\\.lang\\.String\\.(equals.*|compareTo.*|hashCode)\\(.*"));
        assertThat(
                        methodsThatUse(
                                "java\\.lang\\.String\\.(contains|startsWith|endsWith|matches|indexOf|lastIndexOf|split|substring|replace.*)\\(.*|java\\.util\\.regex\\..*"))
                .extracting(method -> method.getOwner().getSimpleName())
                .isSubsetOf("DayName", "Part", "ReportLabel", "ScratchCleanup");
    }

    private static List<JavaCodeUnit> methodsThatUse(String member) {
        return ENGINE.stream()
                .flatMap(type -> type.getCodeUnitAccessesFromSelf().stream())
                .filter(access -> access.getTarget().getFullName().matches(member))
                .map(access -> access.getOrigin())
                .toList();
    }
}
