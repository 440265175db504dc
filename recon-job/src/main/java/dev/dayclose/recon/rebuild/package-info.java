@NullMarked
package dev.dayclose.recon.rebuild;

import org.jspecify.annotations.NullMarked;
