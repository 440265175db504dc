@NullMarked
package dev.dayclose.internal.client;

import org.jspecify.annotations.NullMarked;
