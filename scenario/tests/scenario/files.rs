//! Fields, scenario files and share links.

use crate::*;

const BURST: &str = include_str!("../../files/burst.toml");

/// Every field differs from its default.
fn unusual() -> Setup {
    let mut setup = setup(
        "scenario=lanes actions=submit,cancel+t3,resize+1+2,pause+5,shutdown_now pool.name=é+1 pool.core_threads=1 \
         pool.max_threads=3 pool.keep_alive_ms=9 pool.core_timeout=true pool.queue=bounded pool.queue_capacity=3 \
         pool.growth=before_queueing pool.when_full=block pool.stack_kib=4096 pool.prestart=true \
         pool.run_delayed_after_shutdown=false pool.run_periodic_after_shutdown=true tasks.kind=script tasks.count=2 \
         tasks.size=3 tasks.spread_percent=4 tasks.failure_percent=5 tasks.seed=4294967295 timing.limit_ms=0 \
         timing.delay_ms=1 timing.period_ms=2 timing.runs=3 timing.missed_runs=replay timing.on_failure=continue \
         sizing.arrivals_per_second=5 sizing.burst=2 sizing.cost_ms=3 sizing.waiting_percent=4 sizing.target_p99_ms=5 \
         sizing.arrivals=60 sizing.threads=7,1 sizing.queue_capacities=0 sizing.seed=9 sizing.clock=virtual",
    );
    setup.set("tasks.script", "// ''' \"\"\" & # % + \\ \u{202e} </script>\n\t\"a, b\"").unwrap();
    assert!(FIELDS.iter().all(|field| setup.get(field.name) != Setup::default().get(field.name)));
    setup
}

#[apply(contract)]
fn files_and_links_keep_every_field() {
    let with_pool = |preset: Preset| Setup { pool: preset.pool(), ..Setup::default() };
    let odd = [
        unusual(),
        setup("tasks.kind=primes tasks.size=2000 tasks.script="),
        setup("pool.max_threads=4 pool.core_threads=2 pool.queue=handoff"),
    ];
    for setup in odd.into_iter().chain(Preset::ALL.map(with_pool)) {
        assert_eq!(Setup::from_toml(setup.to_toml().as_bytes())?, setup);
        let link = setup.to_link();
        assert!(
            link.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"=&%+._-*".contains(&byte)),
            "{link}"
        );
        assert_eq!(Setup::from_link(&format!("#{link}"))?, setup);
    }
}

#[apply(contract)]
fn the_longest_script_fits_a_link() {
    let mut setup = unusual();
    setup.set("tasks.script", &"/".repeat(limits::SCRIPT_BYTES))?;
    assert_eq!(Setup::from_link(&setup.to_link())?, setup);
    assert!(setup.set("tasks.script", &"/".repeat(limits::SCRIPT_BYTES + 1)).is_err());
}

#[apply(contract)]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = Setup::from_toml(BURST.as_bytes())?;
    assert_eq!((clean.pool.when_full, clean.tasks.count), (workcrew::WhenFull::CallerRuns, 40));
    for saved in [
        format!("\u{feff}{BURST}"),
        BURST.replace('\n', "\r\n"),
        BURST.replace('\n', "  \n\n  "),
        BURST
            .replace("caller_runs", "CallerRuns")
            .replace("[pool]", "[Pool]")
            .replace("core_threads", "coreThreads"),
        BURST.replace("= 40", "= \" 40 \"").replace("\"submit\"", "\"SUBMIT\""),
    ] {
        assert_eq!(Setup::from_toml(saved.as_bytes())?, clean, "{saved}");
    }
}

#[apply(contract)]
fn one_size_alone_sets_both() {
    for size in ["core_threads", "max_threads"] {
        let pool = Setup::from_link(&format!("format=1&pool.{size}=7"))?.pool;
        assert_eq!((pool.core_threads, pool.max_threads), (7, 7));
    }
}

#[apply(contract)]
fn a_bad_file_is_refused_by_field_with_what_is_allowed() {
    let many_actions = format!("actions = [{}]", "'shutdown',".repeat(101));
    let nested = format!("x = {}", "[".repeat(50_000));
    for (text, field, allowed) in [
        ("pool.max_threads = 65", "pool.max_threads", "from 1 to 64"),
        ("pool.max_threads = -1", "pool.max_threads", "from 1 to 64"),
        ("tasks.count = 1.5", "tasks.count", "whole number from 1 to 100000"),
        ("tasks = { kind = 'stubborn', size = 10001 }", "tasks.size", "from 0 to 10000"),
        ("pool.queue = 'deep'", "pool.queue", "unbounded, bounded, handoff"),
        ("pool.name = 'a\"b'", "pool.name", "letters, digits"),
        ("pool.prestart = 'perhaps'", "pool.prestart", "true or false"),
        ("pool.threads = 2", "pool.threads", "pool.core_threads, pool.max_threads"),
        ("count = 2", "count", "tasks.count"),
        ("tasks.count = 2\ntasks.Count = 3", "tasks.count", "twice"),
        ("pool = { core_threads = 3, max_threads = 2 }", "pool.core_threads", "max_threads"),
        ("pool = { core_threads = 1, max_threads = 2 }", "pool.max_threads", "queue"),
        ("tasks.kind = 'script'\npool.stack_kib = 256", "pool.stack_kib", "at least 2048"),
        ("actions = ['submit', 'jump']", "actions", "\"jump\" is not allowed; use 1 to 100 of submit"),
        ("actions = []", "actions", "1 to 100"),
        (&many_actions, "actions", "1 to 100"),
        ("actions = ['submit', 'submit', 'submit']\ntasks.count = 100000", "actions", "limit is 200000"),
        ("sizing.threads = [1, 0]", "sizing.threads", "from 1 to 64"),
        ("actions = ['sizing']\nsizing.arrivals = 100000", "sizing.arrivals", "limit is 600"),
        ("scenario = 'none'", "scenario", "invoke-all"),
        ("\npool.name = worker", "file", "line 3"),
        ("pool.name =\u{a0}'x'", "file", r"=\u{a0}"),
        (&nested, "file", "line 2"),
        (&"#".repeat(limits::FILE_BYTES), "file", "65536 bytes"),
    ] {
        let error = Setup::from_toml(format!("format = 1\n{text}").as_bytes()).unwrap_err();
        assert!(error.field == field && error.message.contains(allowed), "{error}");
    }
}

#[apply(contract)]
fn the_format_and_the_encoding_are_checked_first() {
    let message = |bytes: &[u8]| Setup::from_toml(bytes).unwrap_err().to_string();
    assert_eq!(message(b""), "format: missing; begin with format = 1");
    assert!(message(b"novelty = 1\nformat = 2").starts_with("format: \"2\" is not allowed; use 1"));
    assert!(message(&BURST.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).contains("UTF-8"));
    assert_eq!(Setup::from_link("format=1&tasks.count=100001").unwrap_err().field, "tasks.count");
    assert_eq!(Setup::from_link(&"x".repeat(limits::FILE_BYTES + 1)).unwrap_err().field, "link");
}

#[apply(contract)]
fn a_refused_edit_changes_nothing_and_members_are_checked_too() {
    let mut setup = unusual();
    assert!(setup.set("sizing.threads", &"1,".repeat(13)).is_err() && setup.set("tasks.count", "0").is_err());
    assert_eq!(setup, unusual());
    setup.tasks.count = 0;
    assert_eq!(Session::new()?.play(&setup).unwrap_err().field, "tasks.count");
}

#[apply(contract)]
fn the_manual_lists_every_field_and_scenario() {
    let manual = include_str!("../../../docs/scenarios.md");
    for name in FIELDS.iter().map(|field| field.name).chain(Scenario::ALL.map(Scenario::name)) {
        assert!(manual.contains(&format!("`{name}`")), "{name}");
    }
}
