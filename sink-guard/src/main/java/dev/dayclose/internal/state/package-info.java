@NullMarked
package dev.dayclose.internal.state;

import org.jspecify.annotations.NullMarked;
