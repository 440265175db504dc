/** Works out where a drift comes from. The policy decides from that, and it is printed as the cause. */
@NullMarked
package dev.dayclose.engine.cause;

import org.jspecify.annotations.NullMarked;
