@NullMarked
package dev.dayclose.recon.cli;

import org.jspecify.annotations.NullMarked;
