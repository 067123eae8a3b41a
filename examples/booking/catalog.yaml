filters:
  source: source
events:
  booking.created:
    description: A booking was made.
    example: &example
      bookingId: b_1
      status: confirmed
      source: web
      startsAt: "2030-01-07T09:00:00Z"
      endsAt: "2030-01-07T09:30:00Z"
    # No other property is allowed, so personal data cannot slip into a payload.
    schema: &schema
      type: object
      required: [bookingId, status, source, startsAt, endsAt]
      additionalProperties: false
      properties:
        bookingId: {type: string}
        previousBookingId: {type: string}
        status: {enum: [confirmed, cancelled]}
        source: {enum: [api, web]}
        startsAt: {type: string, format: date-time}
        endsAt: {type: string, format: date-time}
  booking.rescheduled:
    description: A booking replaced the one in previousBookingId.
    example: {<<: *example, bookingId: b_2, previousBookingId: b_1}
    schema: *schema
  booking.cancelled:
    description: A booking was cancelled.
    example: {<<: *example, status: cancelled}
    schema: *schema
  booking.starts_soon:
    description: A booking starts within 15 minutes.
    example: *example
    schema: *schema
