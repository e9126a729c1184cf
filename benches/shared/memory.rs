/// The most resident bytes of the process so far, where the system tells it.
pub fn peak() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kibibytes =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
    1024.0 * kibibytes.unwrap_or(f64::NAN)
}
