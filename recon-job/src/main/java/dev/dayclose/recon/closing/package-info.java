@NullMarked
package dev.dayclose.recon.closing;

import org.jspecify.annotations.NullMarked;
