@NullMarked
package dev.dayclose.demo;

import org.jspecify.annotations.NullMarked;
