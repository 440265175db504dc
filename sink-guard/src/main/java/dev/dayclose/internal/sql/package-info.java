@NullMarked
package dev.dayclose.internal.sql;

import org.jspecify.annotations.NullMarked;
