fn main() {
    // libFuzzer needs it, and the configuration that `./bootstrap` writes for Z3 leaves it out.
    println!("cargo::rustc-link-lib=stdc++");
}
