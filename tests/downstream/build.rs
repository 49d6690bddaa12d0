fn main() -> Result<(), punchcut_build::Error> {
    punchcut_build::Templates::new("templates").types("src/types.rs").render()
}
