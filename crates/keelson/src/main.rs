use std::process::ExitCode;

fn main() -> ExitCode {
    match tfplugin::serve(keelson::provider()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
