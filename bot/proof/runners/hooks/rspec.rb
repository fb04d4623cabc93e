# Makes RSpec report each example, run only the selected ones, and go on after a failure.
require "pathname"

module Glovebox
  class Reporter
    EVENTS = %i[example_started example_passed example_failed example_pending].freeze

    def initialize(folder)
      @root = Pathname.new(ENV["GLOVEBOX_ROOT"])
      @folder = folder
      @ids = {}
    end

    # JSON is loaded late, so that Bundler has chosen its version.
    def start
      require "json"
      path = File.join(@folder, "rspec.select")
      @selection = File.exist?(path) ? JSON.parse(File.read(path, encoding: "UTF-8")) : []
      @file = File.open(File.join(@folder, "rspec-#{Process.pid}-#{rand(1 << 30)}.jsonl"), "a")
      @file.sync = true
      write(event: "start", narrowed: !@selection.empty?)
    end

    def write(record)
      @file.puts(JSON.generate(record))
    end

    def relative(path)
      Pathname.new(File.expand_path(path)).relative_path_from(@root).to_s
    end

    # An example with no description gets one from its last matcher, so the id is fixed before it runs.
    def describe(example)
      @ids[example.id] ||= begin
        file = relative(example.metadata[:rerun_file_path] || example.file_path)
        titles = example.example_group.parent_groups.reverse.map(&:description)
        title = example.metadata[:description].to_s
        { id: text([file, *titles, title.empty? ? "(no description)" : title].join("::")), file: file }
      end
    end

    def wants?(name)
      @selection.empty? || @selection.any? { |wanted| "#{name}::".start_with?("#{wanted}::") }
    end

    def wants_file?(file)
      @selection.empty? || @selection.any? { |wanted| wanted.split("::").first == file }
    end

    def text(value)
      value.to_s.dup.force_encoding("UTF-8").scrub[0, 4000]
    end

    def failure(error)
      errors = error.respond_to?(:all_exceptions) ? error.all_exceptions : [error]
      messages = errors.map { |each| text("#{each.class}: #{each.message.strip}") }
      { errors: messages, detail: text([*messages, *(error.backtrace || []).first(10)].join("\n")) }
    end

    def result(example, fields)
      write(describe(example).merge(event: "result", seconds: example.execution_result.run_time.abs).merge(fields))
    end

    def example_started(notice)
      write(describe(notice.example).merge(event: "running"))
    end

    def example_passed(notice)
      result(notice.example, state: "passed")
    end

    def example_failed(notice)
      result(notice.example, failure(notice.example.execution_result.exception).merge(state: "failed"))
    end

    def example_pending(notice)
      outcome = notice.example.execution_result
      error = outcome.pending_exception
      fields = error ? failure(error).merge(expected_failure: true) : { detail: text(outcome.pending_message) }
      result(notice.example, fields.merge(state: "skipped"))
    end
  end

  REPORTER = ENV["GLOVEBOX_RESULTS"] && Reporter.new(ENV.delete("GLOVEBOX_RESULTS"))
  UNLOADED = {} # errors, by spec file

  module Configuration
    # RSpec runs no example at all once one file has failed to load.
    def load(file, *)
      super
    rescue StandardError, ScriptError => error
      UNLOADED[file] = error
    end
  end

  module Runner
    def run_specs(groups)
      REPORTER.start
      configuration.force(fail_fast: false)
      configuration.reporter.register_listener(REPORTER, *Reporter::EVENTS)
      groups.flat_map(&:descendants).each do |group|
        world.filtered_examples[group].select! { |example| REPORTER.wants?(REPORTER.describe(example)[:id]) }
      end
      UNLOADED.each do |path, error|
        file = REPORTER.relative(path)
        next unless REPORTER.wants_file?(file)

        REPORTER.write(REPORTER.failure(error).merge(event: "result", id: file, file: file, group: true))
        configuration.reporter.notify_non_example_exception(error, "An error occurred while loading #{file}.")
      end
      status = super
      REPORTER.write(event: "end", incomplete: !!world.wants_to_quit)
      status
    end
  end

  if REPORTER
    RSpec::Core::Configuration.prepend(Configuration)
    RSpec::Core::Runner.prepend(Runner)
  end
end
