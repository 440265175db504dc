@NullMarked
package dev.dayclose.internal.check;

import org.jspecify.annotations.NullMarked;
