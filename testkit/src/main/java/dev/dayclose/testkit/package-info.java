@NullMarked
package dev.dayclose.testkit;

import org.jspecify.annotations.NullMarked;
