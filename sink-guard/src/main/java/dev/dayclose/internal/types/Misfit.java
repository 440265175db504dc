package dev.dayclose.internal.types;

/** A value does not fit a type. The message is a clause without the column's name, which the caller adds. */
public final class Misfit extends RuntimeException {
    private static final long serialVersionUID = 1;
    private static final int LONGEST = 80;

    public Misfit(String message) {
        super(message, null, false, false);
    }

    static Misfit of(Object value, String problem) {
        return new Misfit(RowText.abbreviate(RowText.of(value), LONGEST) + " " + problem);
    }

    static Misfit wrongClass(Object value, String wanted) {
        return of(value, "is a " + value.getClass().getTypeName() + ", but the type takes " + wanted);
    }

    static Misfit outOfRange(Object value, Object least, Object most) {
        return of(value, "is outside the range " + least + " to " + most);
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
