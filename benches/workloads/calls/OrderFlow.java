/** A state machine over enums with constant bodies and listeners; a refused step throws and is rolled back. */
public final class OrderFlow implements Workload {
    private static final int EVENTS = 1_500_000;

    enum Event { ADD, REMOVE, SUBMIT, PAY, SHIP, DELIVER, CANCEL }

    static final class Refused extends Exception {
        private static final long serialVersionUID = 1;

        Refused(String reason) { super(reason, null, false, false); }
    }

    static final class Order {
        State state = State.CART;
        int items;
        int credit = 12;

        void charge() throws Refused {
            credit -= items;
            if (credit < 0) throw new Refused("over the limit");
        }
    }

    enum State {
        CART {
            @Override State on(Event event, Order order) {
                if (event == Event.ADD) order.items++;
                if (event == Event.REMOVE && order.items > 0) order.items--;
                return event == Event.SUBMIT && order.items > 0 ? PLACED : this;
            }
        },
        PLACED {
            @Override State on(Event event, Order order) throws Refused {
                if (event != Event.PAY) return event == Event.CANCEL ? CLOSED : this;
                order.charge();
                return PAID;
            }
        },
        PAID {
            @Override State on(Event event, Order order) {
                return switch (event) {
                    case SHIP -> SHIPPED;
                    case CANCEL -> REFUNDED;
                    default -> this;
                };
            }
        },
        SHIPPED {
            @Override State on(Event event, Order order) throws Refused {
                if (event == Event.CANCEL) throw new Refused("already shipped");
                return event == Event.DELIVER ? CLOSED : this;
            }
        },
        REFUNDED {
            @Override State on(Event event, Order order) {
                order.credit += order.items;
                return CLOSED;
            }
        },
        CLOSED {
            @Override State on(Event event, Order order) {
                order.items = 0;
                order.credit++;
                return CART;
            }
        };

        abstract State on(Event event, Order order) throws Refused;
    }

    interface Listener { void moved(Order order, State from, State to); }

    private final Event[] events = new Event[EVENTS];
    private long sum;
    private final Listener[] listeners = {
        (order, from, to) -> sum = Harness.mix(sum, from.ordinal() * 8 + to.ordinal()),
        (order, from, to) -> sum += to == State.PAID ? order.items : 0,
        (order, from, to) -> sum ^= to.name().length() + order.credit,
    };

    OrderFlow() {
        Rng rng = new Rng(110);
        Event[] kinds = Event.values();
        for (int i = 0; i < events.length; i++) events[i] = kinds[rng.nextInt(kinds.length)];
    }

    private void fire(Order order, Event event) throws Refused {
        State from = order.state;
        int credit = order.credit;
        boolean committed = false;
        try {
            order.state = from.on(event, order);
            committed = true;
        } finally {
            if (!committed) order.credit = credit;
        }
        if (order.state == from) return;
        for (Listener listener : listeners) listener.moved(order, from, order.state);
    }

    @Override
    public long iterate() {
        Order[] orders = new Order[500];
        for (int i = 0; i < orders.length; i++) orders[i] = new Order();
        sum = 0;
        for (int i = 0; i < events.length; i++) {
            try {
                fire(orders[i % orders.length], events[i]);
            } catch (Refused e) {
                sum = Harness.mix(sum, e.getMessage().length());
            }
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Harness.run(new OrderFlow(), args);
    }
}
