@NullMarked
package dev.dayclose.demo.pipeline;

import org.jspecify.annotations.NullMarked;
