package dev.dayclose.internal;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses MAIN = new ClassFileImporter().importPath("target/classes");

    @Test
    void dependenciesPointOneWay() {
        slices().matching("dev.dayclose.(**)").should().beFreeOfCycles().check(MAIN);
        noClasses()
                .that()
                .resideInAPackage("..internal..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("dev.dayclose.guard")
                .check(MAIN);
    }

    @Test
    void nothingNamesALibraryThatAJobMayHaveInAnotherVersion() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("com.clickhouse..", "com.google..", "org.apache.hc..", "org.apache.commons..")
                .check(MAIN);
    }

    @Test
    void onlyTheSinkAndItsBuilderKnowFlink() {
        noClasses()
                .that()
                .resideOutsideOfPackages(
                        "dev.dayclose.guard", "dev.dayclose.internal.sink", "dev.dayclose.internal.exactlyonce")
                .should()
                .dependOnClassesThat(resideInAnyPackage(
                                "org.apache.flink..", "dev.dayclose.internal.sink", "dev.dayclose.internal.exactlyonce")
                        .and(resideOutsideOfPackage("org.apache.flink.shaded.jackson2..")))
                .check(MAIN);
    }
}
