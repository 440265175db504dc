@NullMarked
package dev.dayclose.recon.compare;

import org.jspecify.annotations.NullMarked;
