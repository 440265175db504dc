@NullMarked
package dev.dayclose.recon.job;

import org.jspecify.annotations.NullMarked;
