@NullMarked
package dev.dayclose.recon.output;

import org.jspecify.annotations.NullMarked;
