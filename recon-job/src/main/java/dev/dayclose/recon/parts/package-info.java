@NullMarked
package dev.dayclose.recon.parts;

import org.jspecify.annotations.NullMarked;
