@NullMarked
package dev.dayclose.recon.site;

import org.jspecify.annotations.NullMarked;
