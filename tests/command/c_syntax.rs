//! C as the system's preprocessor and headers leave it.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use crate::c::check;
use crate::{absint_on, command, run_in};

#[test]
fn every_standard_header_is_read_in_each_data_model() {
    let headers = "assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal stdalign \
        stdarg stdatomic stdbool stddef stdint stdio stdlib stdnoreturn string tgmath threads time uchar wchar \
        wctype unistd fcntl pthread dirent sys/types sys/stat sys/socket sys/time netinet/in arpa/inet";
    let includes: String = headers.split_whitespace().map(|name| format!("#include <{name}.h>\n")).collect();
    let body = "uint64_t one = UINT64_C(1); errno = 0; assert(one == 1 and INT_MAX == __INT_MAX__ && (ssize_t)-1 < 0);";
    let program = format!("{includes}int main(void) {{ {body} }}");
    for options in ["", "-D _GNU_SOURCE", "--data-model ILP32"] {
        check(&[(&program, &format!("safety {options}"), true)]);
    }
}

#[test]
fn gnu_c_is_read() {
    for (declarations, claim) in [
        ("#define MAX(a, b) ({ typeof(a) x = (a), y = (b); x > y ? x : y; })\n", "MAX(3, MAX(7, 5)) == 7"),
        ("", "({ int s = 0; for (int i = 0; i < 3; i++) s += i; s; }) == 3"),
        ("", "({ __auto_type c = (unsigned char)255; ++c; }) == 0"),
        ("", "(0 ?: 4) == 4 && (3 ?: 4) == 3"),
        ("", "_Generic(1L, int: 1, long: 2, default: 3) == 2 && _Generic(\"a\", char *: 1, default: 0)"),
        (
            "int kind(int c) { switch (c) { case 'a' ... 'z': return 1; default: return 0; } }",
            "kind('q') && !kind('0')",
        ),
        ("int add(a, b) char b; { return a + b; }", "add(1, 258) == 3"),
        ("int one(void) { return 1; } int uno(void) __asm__(\"one\");", "uno() == 1"),
        (
            "struct s { enum { IN = 4 } kind; int T; }; typedef int T; T twice(T T) { return 2 * T; }",
            "twice(IN) == 8",
        ),
        ("", "(int){ 5 } == 5 && __builtin_expect(2, 0) == 2 && __builtin_choose_expr(0, 1 / 0, 6) == 6"),
        (
            "int r;",
            "__builtin_add_overflow(2147483647, 1, &r) && r < 0 && !__builtin_smul_overflow(2, 3, &r) && r == 6",
        ),
        ("", "__builtin_ffs(8) == 4 && __builtin_bswap32(1) == 1 << 24 && __builtin_constant_p(1)"),
        ("#ifdef __GNUC__\nenum { GNU = 1 };\n#endif\n", "GNU"),
    ] {
        check(&[(&format!("{declarations}\nint main(void) {{ assert({claim}); }}"), "safety", true)]);
    }
}

#[test]
fn an_assertion_of_the_header_is_one_step() {
    let program = "#include <assert.h>\nint x; int main(void) { assert(x == 0); x = 1; }";
    check(&[(program, "ctlstar 'AX x == 0 && AX AX x == 1'", true)]);
}

#[test]
fn macros_and_folders_come_from_the_options() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join("src")).unwrap();
    fs::create_dir_all(folder.path().join("include")).unwrap();
    fs::write(folder.path().join("include/size.h"), "#define SIZE (2 * BASE)\n").unwrap();
    let program = "#include <assert.h>\n#include <size.h>\nint main(void) {\n  assert(SIZE == 6);\n}\n";
    fs::write(folder.path().join("src/a.c"), program).unwrap();
    let status = |arguments: &str| run_in(folder.path(), arguments).status;
    assert_eq!(status("safety src/a.c -I include -D BASE=3 --certificate proof"), 0);
    assert_eq!(status("check src/a.c proof"), 0);
    assert_eq!(status("safety src/a.c -Iinclude -DBASE=4"), 1);
    assert_eq!(status("safety src/a.c -D BASE=3"), 3);

    for (option, name) in [("-w", "marked.i"), ("-P", "plain.i")] {
        let mut compiler = Command::new("gcc");
        compiler.current_dir(&folder).args([
            "-E",
            option,
            "-include",
            "stdio.h",
            "-Iinclude",
            "-DBASE=4",
            "src/a.c",
            "-o",
            name,
        ]);
        assert!(compiler.status().unwrap().success());
        assert_eq!(status(&format!("safety {name}")), 1);
    }
}

#[test]
fn bytes_that_are_not_utf_8_keep_their_meaning() {
    let latin = b"int main(void) { assert(sizeof \"\xe4\xf6\" == 3 && '\xe4' == -28); } // \xfc\r\n";
    for format in ["c", "i"] {
        assert_eq!(absint_on(latin, &format!("safety input.t2 --format {format}")).status, 0);
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(OsStr::from_bytes(b"caf\xe9"));
    fs::create_dir(&path).unwrap();
    fs::write(path.join("h.h"), "#define RIGHT 1\n").unwrap();
    fs::write(folder.path().join("h.h"), "#define RIGHT 0\n").unwrap();
    fs::write(path.join("a.c"), "#include \"h.h\"\nint main(void) { assert(RIGHT); }\n").unwrap();
    assert!(command(folder.path(), "safety").arg(path.join("a.c")).output().unwrap().status.success());
}
