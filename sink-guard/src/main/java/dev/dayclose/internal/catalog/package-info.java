@NullMarked
package dev.dayclose.internal.catalog;

import org.jspecify.annotations.NullMarked;
