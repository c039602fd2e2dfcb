version: v2
lint:
  use: [STANDARD, COMMENTS]
  # The service's public name is Planner.
  except: [SERVICE_SUFFIX]
