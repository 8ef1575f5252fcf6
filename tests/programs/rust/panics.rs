// Usage: panics SCENE. Built as a library, it has `restock` for another runtime to call.

// Older compilers have none in std::hint.
fn black_box<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}

#[inline(never)]
fn withdraw(balance: u64, amount: u64) -> u64 {
    if amount > balance {
        panic!("the till is short by {} cents", amount - balance); // formatted
    }
    balance - amount
}

#[inline(never)]
fn look_up(item: Option<u64>) -> u64 {
    item.expect("no such item") + 1 // expected
}

#[inline(never)]
fn give_up() {
    panic!("the shop is closed"); // constant
}

#[no_mangle]
#[inline(never)]
pub extern "C" fn restock() -> u64 {
    withdraw(black_box(100), black_box(525)) + 1
}

#[allow(dead_code)]
fn main() {
    match std::env::args().nth(1).unwrap().as_str() {
        "formatted" => drop(black_box(withdraw(black_box(100), black_box(525)))),
        "expected" => drop(black_box(look_up(black_box(None)))),
        "constant" => give_up(),
        "crossing" => drop(black_box(restock())),
        "resumed" => {
            let payload = std::panic::catch_unwind(give_up).unwrap_err();
            std::panic::resume_unwind(payload)
        }
        "after_another" => {
            let _ = std::panic::catch_unwind(give_up);
            black_box(look_up(black_box(None)));
        }
        "recovers" => (0..40).for_each(|_| drop(std::panic::catch_unwind(give_up))),
        "exits" => {
            let _ = std::panic::catch_unwind(give_up);
            std::process::exit(101)
        }
        "when_told" => {
            println!("ready");
            std::io::stdin().read_line(&mut String::new()).unwrap();
            let _ = std::panic::catch_unwind(give_up);
        }
        _ => {
            let _ = std::panic::catch_unwind(give_up);
            std::process::abort()
        }
    }
}
