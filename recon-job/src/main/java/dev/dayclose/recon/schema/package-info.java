@NullMarked
package dev.dayclose.recon.schema;

import org.jspecify.annotations.NullMarked;
