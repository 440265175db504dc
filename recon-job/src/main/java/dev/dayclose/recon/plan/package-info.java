@NullMarked
package dev.dayclose.recon.plan;

import org.jspecify.annotations.NullMarked;
