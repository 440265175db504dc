@NullMarked
package dev.dayclose.guard;

import org.jspecify.annotations.NullMarked;
