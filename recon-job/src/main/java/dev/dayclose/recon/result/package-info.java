@NullMarked
package dev.dayclose.recon.result;

import org.jspecify.annotations.NullMarked;
