@NullMarked
package dev.dayclose.internal.progress;

import org.jspecify.annotations.NullMarked;
