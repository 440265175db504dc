@NullMarked
package dev.dayclose.internal.sink;

import org.jspecify.annotations.NullMarked;
