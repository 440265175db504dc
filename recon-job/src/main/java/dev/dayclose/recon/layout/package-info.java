@NullMarked
package dev.dayclose.recon.layout;

import org.jspecify.annotations.NullMarked;
