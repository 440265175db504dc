@NullMarked
package dev.dayclose.demo.bench;

import org.jspecify.annotations.NullMarked;
