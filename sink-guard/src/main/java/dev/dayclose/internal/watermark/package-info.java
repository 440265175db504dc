@NullMarked
package dev.dayclose.internal.watermark;

import org.jspecify.annotations.NullMarked;
