//! `probe`, on programs that this binary plays when it is run as `main play NAME ROWS`.

mod command;
mod generated;
#[cfg(target_os = "linux")]
mod pipelines;
mod player;
mod programs;
mod recordings;
mod services;
mod shapes;
#[cfg(target_os = "linux")]
mod unchanged;
mod wrappers;

#[test]
#[ignore = "it is the program that the other tests probe"]
fn play() {
    let words = Vec::from_iter(std::env::args().skip_while(|word| word != "play"));
    let Ok([_, program, rows]) = <[String; 3]>::try_from(words) else {
        return;
    };
    let play = move || match program.parse() {
        Ok(seed) => generated::Program::new(seed).run(rows.parse().unwrap()),
        Err(_) => programs::run(&program, rows.parse().unwrap()),
    };
    let main = std::thread::Builder::new().name("main".into());
    main.spawn(play).unwrap().join().unwrap();
}
